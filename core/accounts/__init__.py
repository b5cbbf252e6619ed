"""Researchers' accounts: who is acting, password resets and limits on guessing."""
