"""Steps of the build that setuptools has no setting for."""
