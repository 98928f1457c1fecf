"""The papers' networks, each written once as block matrices with symbolic sizes."""
