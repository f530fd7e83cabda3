"""The demo and the example basins."""
