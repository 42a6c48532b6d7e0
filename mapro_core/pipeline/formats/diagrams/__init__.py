"""The formats that draw a graph, and how a drawing becomes a pipeline."""
