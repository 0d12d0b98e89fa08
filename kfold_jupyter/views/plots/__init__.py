"""Plots. Each draws on the Axes that it is given and touches no global setting."""
