"""Adds a message for each argument, to a queue that is closed by IAM. It needs only boto3."""

import json
import os
import sys
from urllib.request import Request, urlopen

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest


def add(messages):
    url = os.environ["DECKARD_URL"] + "/v1/add"
    body = json.dumps({"messages": messages}).encode()
    signed = AWSRequest("POST", url, {"content-type": "application/json"}, body)
    credentials = boto3.Session().get_credentials()
    SigV4Auth(credentials, "execute-api", os.environ["DECKARD_REGION"]).add_auth(signed)
    with urlopen(Request(url, body, dict(signed.headers)), timeout=31) as reply:
        return json.load(reply)


if __name__ == "__main__":
    print(add([{"queue": "sync", "id": customer} for customer in sys.argv[1:]]))
