"""A store on a real volume that is too small. Mounting one needs Linux and the right to mount."""

import shutil
import subprocess

import pytest

from hitherto import HithertoError


@pytest.fixture
def volume(tmp_path):
    folder = tmp_path / "volume"
    folder.mkdir()
    if not shutil.which("mount"):
        pytest.skip("there is no `mount` command")
    command = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    mounted = subprocess.run(command, capture_output=True, text=True)
    if mounted.returncode:
        pytest.skip(f"a tmpfs cannot be mounted here: {mounted.stderr.strip()}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("free_kilobytes", [0, 16, 64])
def test_a_volume_that_fills_loses_nothing_and_a_run_with_room_gives_the_same_results(ran, volume, free_kilobytes):
    out = shutil.copytree(ran.out, volume / "shop")
    record = ran.files("issued/*/*", out=out)
    ballast = volume / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(volume).free - free_kilobytes * 1024))
    ran.add_a_month()
    with pytest.raises(HithertoError, match=r"cannot write .*No space left on device"):
        ran.run(out=out)
    assert record
    assert record.items() <= ran.files("issued/*/*", out=out).items()
    assert not ran.files(".partial/*", out=out)

    ballast.unlink()
    ran.run(out=out)
    ran.run()
    assert ran.files(out=out) == ran.files()
    assert len(ran.files("issued/2024-07-01/*", out=out)) == 1
