"""From tables to text, HTML, LaTeX, code and plots."""
