"""What is written about a core for its users: headers, datasheets and files for firmware."""
