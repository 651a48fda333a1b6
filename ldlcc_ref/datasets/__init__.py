"""The paper's three data sets, from their authors' repositories, and its published figures."""
