"""The optimizers. Each module has `optimize(run, **settings)`, which notes its picks on the run."""
