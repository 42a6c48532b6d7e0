"""MAPRO workbench: optimize the prompts of a multi-agent pipeline, with a person in the loop."""
