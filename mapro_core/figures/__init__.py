"""Plotly and Graphviz figures, made from plain values."""
