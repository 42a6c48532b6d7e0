"""An offline simulation that plays every role on the samples."""
