"""What the blame stage reads beside the failing rollouts."""
