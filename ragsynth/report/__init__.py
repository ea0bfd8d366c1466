"""Renders results as people and CI servers read them: terminal, Markdown, JUnit and HTML."""
