terraform {
  required_version = "~> 0.14"

  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 4.0" }
  }

  cloud {
    organization = "example"
  }
}

provider "aws" {
  allowed_account_ids = ["111122223333"]
}

resource "aws_sqs_queue" "jobs" {}
