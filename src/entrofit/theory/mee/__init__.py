"""The population side of minimum error entropy: stated models, whose entropy is known exactly."""
