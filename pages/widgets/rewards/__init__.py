"""The Rewards page's parts."""
