"""What a log says of its outputs: marks, corrections and complaints."""
