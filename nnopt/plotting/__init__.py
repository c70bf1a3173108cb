"""Pictures. Every function draws on a Matplotlib axes that it is given, or on a new one."""
