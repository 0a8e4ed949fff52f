import subprocess


def output(*command, **options):
    """What a command prints. If it fails, so does the test, with all that it printed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout
