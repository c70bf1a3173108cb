variable,value
a,0
b,1
c,2
d,1
e,2
f,3
