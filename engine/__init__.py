"""All speech logic, and the process that runs experiments."""
