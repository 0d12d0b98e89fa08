"""Exact ways to get several fits for the price of one."""
