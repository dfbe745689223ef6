"""What OpenJ9 leaves when it crashes. A script imitates it, from its source and public reports."""

from farm import sh

CRASH = r"""
stamp=20260304.101010.$$
mkdir -p output_1/work
place=CardTable.cpp:212; [ "$GRINDER_RUN" -gt 2 ] && place=Sweeper.cpp:77
echo " [ERR] 10:10:10.123 0x7f00aa10    j9mm.141    *   ** ASSERTION FAILED ** at /omr/gc/$place: ((false))"
for name in core.$stamp.0001.dmp javacore.$stamp.0002.txt Snap.$stamp.0003.trc jitdump.$stamp.0004.dmp; do
  printf '1TISIGINFO     Dump Event "traceassert"\n1XMCURTHDINFO\n4XESTACKTRACE   at A.run%s(A.java:1)\n' $$ \
    > output_1/work/$name
  echo " [ERR] JVMDUMP010I System dump written to $PWD/output_1/work/$name"
done
echo "JVMDUMP010I System dump written to $PWD/notes.txt"
touch notes.txt
exit 255
"""


def test_dumps_are_kept_and_then_removed_and_the_assertion_decides_the_group(farm, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "core.20250101.000000.1.0001.dmp").write_text("from before the grind")
    grind = farm.grind("-n", 4, "-j", 2, "--dir", work, "--", *sh(CRASH), expect=None)
    assert {group["title"]: group["count"] for group in grind["groups"]} == {
        "JVM assertion at CardTable.cpp:212: ((false))": 2,
        "JVM assertion at Sweeper.cpp:77: ((false))": 2,
    }
    kept = [file["name"].split(".")[0] for file in farm.runs(grind)[0]["files"]]
    assert sorted(kept) == [f"output_1/work/{name}" for name in ("Snap", "core", "javacore", "jitdump")]
    left = sorted(path.name for path in work.rglob("*") if path.is_file())
    assert left == ["core.20250101.000000.1.0001.dmp", "notes.txt"]


def test_the_dumps_of_a_passing_run_are_removed_too(farm, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    farm.grind("-n", 1, "-j", 1, "--dir", work, "--", "touch", "Snap.20260304.101010.7.0003.trc")
    assert list(work.iterdir()) == []


def test_no_rung_of_the_ladder_is_warned_of(farm):
    assert farm.grind("-n", 1, "--ladder", "openj9", "--", "true")["warnings"] == []
