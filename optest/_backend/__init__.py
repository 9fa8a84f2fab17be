"""The backend under test: its API, and calling it in this process or a supervised one."""
