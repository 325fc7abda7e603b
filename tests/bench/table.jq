# SPDX-License-Identifier: GPL-2.0
# The Markdown tables of $part on $kernel, from results.json.
include "format";

# The input is rows of cells.
def table($header):
  select(length > 0)
  | ([$header] + . | transpose | map(map(length) | max)) as $widths
  | [$header, ($widths | map("-" * .))] + .
  | map([., $widths] | transpose | map(.[0] + (" " * (.[1] - (.[0] | length)) // "")))
  | map("| " + join(" | ") + " |\n")
  | add;

def ratio:
  if .unit == "B" then "1/" + (1 / .ratio.median | three_digits)
  else .ratio | map_values(three_digits) | "\(.median)x (\(.min) to \(.max))"
  end;

def verdict:
  if .verdict == null then ""
  else (.target | sub(">="; "at least") | sub("<="; "at most")) + ": " + .verdict
  end;

def comparisons:
  map(select(.kind == "comparison") | .unit as $unit
    | [.title, (.ours, .baseline | figure($unit)), ratio, verdict])
  | table(["Case", "dca", ({speed: "rxe, or as named", instructions: "rxe, or as named", wire: "rxe, or as named", inject: "Baseline", strict: "Default", paging: "Pinned", million: "Of 10,000"}[$part] // "rxe"), "Ratio", "Target"]);

def footprints:
  map(select(.kind == "footprint"))
  | map([(.qps | grouped), .device[:3], (.bytes, .bytes / .qps, .peak_bytes | size)])
  | table(["QPs", "Driver", "Idle", "Each", "Peak while in use"]);

def growth:
  map(select(.kind == "growth") | .qps as $qps
    | [($qps | grouped),
       (.create_seconds, .connect_seconds, .traffic_seconds, .reclaim_seconds, .listing_seconds
        | . / $qps | duration)])
  | table(["QPs", "Create", "Connect", "One message", "Reclaim", "List"]);

.host as $host
| .rows | map(select(.part == $part and .kernel == $kernel))
| "", comparisons, footprints, growth,
  (select($part != "memory") | "Host: \($host.cpu), \($host.cores) cores.\n")
