"""Running the engine's tasks on a Dask cluster that shares its file system."""
