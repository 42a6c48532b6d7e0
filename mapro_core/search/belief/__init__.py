"""The default method's one model of rewards, fitted to the judge's scores and to rollouts."""
