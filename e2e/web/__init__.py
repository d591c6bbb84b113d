"""What the tests of the web app share, and the pins of their tools."""
