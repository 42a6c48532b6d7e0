"""The files here serve several pages. Each folder holds the parts of one."""
