"""What a core is: frozen, validated parameters, their text form, and the machine type."""
