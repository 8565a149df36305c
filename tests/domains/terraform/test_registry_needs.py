import json

from refine.domains.terraform.registry.needs import needs

HCL = b"""
terraform {
  required_providers {
    dice = {
      source  = "Acme/Random"
      version = "~> 1.0"
    }
    helm = ">= 2"
  }
}
provider "vault" { version = "4.0.0" }
resource "random_pet" "p" { provider = dice.other }
resource "terraform_data" "d" {}
data "kubernetes_service" "s" {}
module "local" { source = "./local" }
module "vpc" {
  source  = "example.com/acme/vpc/aws//modules/endpoints"
  version = "5.0.0"
}
"""
JSON = {
    "terraform": [{"required_providers": {"dice": {"source": "Acme/Random", "version": "~> 1.0"}, "helm": ">= 2"}}],
    "provider": {"vault": [{"version": "4.0.0"}]},
    "resource": {"//": "A comment", "random_pet": {"p": {"provider": "dice.other"}}, "terraform_data": {"d": {}}},
    "data": {"kubernetes_service": {"s": {}}},
    "module": {
        "local": {"source": "./local"},
        "vpc": {"source": "example.com/acme/vpc/aws//modules/endpoints", "version": "5.0.0"},
    },
}


def asked(files):
    return {str(request.normalised("example.com")) for request in needs(files)}


def test_both_syntaxes_give_declared_and_implied_needs():
    expected = {
        "acme/random",
        "acme/random@~> 1.0",
        "hashicorp/helm@>= 2",
        "hashicorp/vault@4.0.0",
        "hashicorp/kubernetes",
        "acme/vpc/aws//modules/endpoints@5.0.0",
    }
    assert asked({"main.tf": HCL}) == expected
    assert asked({"main.tf.json": json.dumps(JSON).encode()}) == expected


def test_a_local_name_holds_only_in_its_own_module():
    use = b'resource "dice_roll" "r" {}'
    assert "hashicorp/dice" not in asked({"main.tf": HCL, "more.tf": use})
    assert "hashicorp/dice" in asked({"main.tf": HCL, "local/main.tf": use})


def test_broken_files_ask_for_nothing():
    assert asked({"a.tf.json": b'{"module": [1, {"m": null}', "b.tf.json": b"[3]", "c.tf": b"module {\xff"}) == set()
