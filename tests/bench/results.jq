# SPDX-License-Identifier: GPL-2.0
# From the parts' rows to results.json: adds medians, ratios and verdicts.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

# Whether the input meets a target such as ">= 4" or "<= 1/20".
def meets($target):
  ($target[3:] | split("/") | map(tonumber) | .[0] / (.[1] // 1)) as $bound
  | if $target | startswith(">") then . >= $bound else . <= $bound end;

# The input is each round's ratio. Rounds on both sides of the target settle nothing.
def verdict($target):
  if $target == "" then null
  elif all(meets($target)) then "met"
  elif any(meets($target)) then "inconclusive"
  else "missed"
  end;

def summarise:
  [.samples[] | .[0] / .[1]] as $ratios
  | .target as $target
  | . + {
      ours: ([.samples[][0]] | median),
      baseline: ([.samples[][1]] | median),
      ratio: ($ratios | {median: median, min: min, max: max}),
      verdict: ($ratios | verdict($target))
    }
  | .met = {met: true, missed: false}[.verdict // ""];

{
  version: 1,
  host: {$cpu, cores: ($cores | tonumber)},
  rows: map(if .kind == "comparison" then summarise else . end)
}
