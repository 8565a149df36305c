"""The inside of a worker: the emulator, the two engines, and the inner sandbox that Terraform runs in."""
