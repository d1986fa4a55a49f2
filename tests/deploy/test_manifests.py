"""The compose file and the Kubernetes manifests: against the published schemas, each other and the service."""

import copy
import re
import subprocess
import sys

import httpx
import pytest

from rocserve import __version__
from rocserve.settings import Settings
from tests.deploy.calls import ROOT, load_yaml
from tests.server import running_server

pytestmark = pytest.mark.system("the Kubernetes and Compose schemas")

DEPLOY = ROOT / "deploy"
OLDEST_KUBERNETES, NEWEST_KUBERNETES = "1.30", "1.37"


def load(name):
    return load_yaml(DEPLOY / name)


@pytest.fixture(scope="module")
def compose():
    return load("compose.yaml")[0]["services"]


@pytest.fixture(scope="module")
def kustomization():
    return load("kustomization.yaml")[0]


@pytest.fixture(scope="module")
def objects(kustomization):
    return {
        (each["kind"], each["metadata"]["name"]): each for file in kustomization["resources"] for each in load(file)
    }


def pod_of(objects, name):
    pod = objects["Deployment", name]["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    return pod, container


def settings_of(environment):
    fields = {name.removeprefix("ROCSERVE_").lower(): value for name, value in environment.items()}
    return Settings(**fields)  # An unknown name is an error here.


def replicas_in(name):
    return set(re.findall(r"^server (\S+)", (DEPLOY / name).read_text(), re.MULTILINE))


@pytest.mark.parametrize("version", [OLDEST_KUBERNETES, NEWEST_KUBERNETES])
# The validator's own use of its libraries.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_object_fits_the_kubernetes_schema_and_a_misspelt_one_does_not(objects, version):
    from kubernetes_validate import ValidationError, validate

    for each in [*objects.values(), *load("prometheus/canary.yaml"), *load("prometheus/monitor.yaml")]:
        assert validate(each, version, strict=True) == version
    misspelt = copy.deepcopy(objects)
    pod_of(misspelt, "rocserve")[1]["readynessProbe"] = {}
    with pytest.raises(ValidationError):
        validate(misspelt["Deployment", "rocserve"], version, strict=True)


def test_the_manifests_name_this_version_of_the_image():
    texts = "".join(file.read_text() for file in DEPLOY.rglob("*.yaml"))
    assert set(re.findall(r"(?:newTag: |/rocserve:)(\S+)", texts)) == {__version__}


def test_the_compose_file_fits_its_schema_and_a_misspelt_one_does_not(tmp_path):
    misspelt = tmp_path / "compose.yaml"
    misspelt.write_text((DEPLOY / "compose.yaml").read_text().replace("read_only", "readonly"))
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "compose-spec"]
    assert subprocess.run([*check, DEPLOY / "compose.yaml"]).returncode == 0
    assert subprocess.run([*check, misspelt]).returncode == 1


@pytest.mark.parametrize("name", ["rocserve", "rocserve-gateway"])
def test_selectors_and_ports_lead_to_the_pods(objects, name):
    pod, container = pod_of(objects, name)
    labels = pod["metadata"]["labels"]
    service = objects["Service", name]["spec"]
    assert service["selector"] == labels
    assert objects["Deployment", name]["spec"]["selector"]["matchLabels"] == labels
    assert objects["PodDisruptionBudget", name]["spec"]["selector"]["matchLabels"] == labels
    assert [port["targetPort"] for port in service["ports"]] == [port["name"] for port in container["ports"]]


def test_the_gateway_gets_every_file_it_includes_and_may_reach_the_service(objects, kustomization):
    (generated,) = kustomization["configMapGenerator"]
    pod, _ = pod_of(objects, "rocserve-gateway")
    assert {"configMap": {"name": generated["name"]}} in pod["spec"]["volumes"][0]["projected"]["sources"]
    assert all((DEPLOY / file).is_file() for file in generated["files"])
    included = set(re.findall(r"include (\S+);", (DEPLOY / "nginx/nginx.conf").read_text()))
    assert included - {file.rpartition("/")[2] for file in generated["files"]} == {"api-keys.conf"}

    (port,) = objects["Service", "rocserve"]["spec"]["ports"]
    assert replicas_in("kubernetes/replicas.conf") == {f"rocserve:{port['port']}"}
    (rule,) = objects["NetworkPolicy", "rocserve"]["spec"]["ingress"]
    assert {"podSelector": {"matchLabels": pod["metadata"]["labels"]}} in rule["from"]


def test_the_pods_settings_are_known_and_its_probes_are_answered(objects):
    pod, container = pod_of(objects, "rocserve")
    environment = {variable["name"]: variable["value"] for variable in container["env"]}
    settings = settings_of(environment)
    assert settings.port == container["ports"][0]["containerPort"]
    assert pod["spec"]["terminationGracePeriodSeconds"] > settings.drain_seconds + settings.shutdown_seconds
    with running_server(env=environment | {"ROCSERVE_DRAIN_SECONDS": 0}) as server:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert httpx.get(server.url + container[probe]["httpGet"]["path"]).status_code == 200


def test_composes_replicas_trust_the_gateway_and_are_reached_only_through_it(compose):
    replicas = {name: service for name, service in compose.items() if name != "gateway"}
    assert replicas_in("nginx/replicas.conf") == {f"{name}:8000" for name in replicas}
    for replica in replicas.values():
        settings = settings_of(replica["environment"])
        assert settings.trusted_proxies == compose["gateway"]["networks"]["default"]["ipv4_address"]
        assert f"location {settings.root_path}/ {{" in (DEPLOY / "nginx/nginx.conf").read_text()
        assert int(replica["stop_grace_period"].removesuffix("s")) > settings.drain_seconds + settings.shutdown_seconds
        assert "ports" not in replica
