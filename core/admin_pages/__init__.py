"""The admin site, and its pages for jobs and API tokens."""
