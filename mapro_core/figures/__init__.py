"""HTML and Graphviz figures from plain values. The files here serve several pages, and each folder one."""
