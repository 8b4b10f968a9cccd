"""`discovery review`: a person decides on the dimensions, and sees what each choice covers."""
