"""What an audit finds in a Terraform task, by experiments on the plan of its reference."""
