variable,value
0,1
1,3
2,0
