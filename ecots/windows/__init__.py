"""The search for the stretch of weather that best explains a response."""
