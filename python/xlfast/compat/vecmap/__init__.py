"""VecMap's scripts. Each module without a leading underscore is one, and defines `main(arguments)`."""
