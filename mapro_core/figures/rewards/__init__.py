"""The Rewards page's heatmaps and pools."""
