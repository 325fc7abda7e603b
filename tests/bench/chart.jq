# SPDX-License-Identifier: GPL-2.0
# The chart of memory against QP count, as SVG, from results.json.
include "format";

# Both axes are logarithmic: 1,000 to 100,000 QPs, and 1 MB to 16 GB.
def x: 80 + (log10 - 3) * 240 | round;
def y: 330 - (log2 - 20) * 19 | round;

def text($x; $y; $anchor; $colour):
  "<text x='\($x)' y='\($y)' text-anchor='\($anchor)' fill='\($colour)'>\(.)</text>";

def rule($x1; $y1; $x2; $y2): "<path d='M\($x1) \($y1)L\($x2) \($y2)' stroke='#ddd'/>";

def axes:
  (range(20; 35; 2) | exp2 | rule(80; y; 560; y), (y as $y | size | text(68; $y + 4; "end"; "#555"))),
  (1000, 10000, 100000 | rule(x; 64; x; 330), (x as $x | grouped | text($x; 350; "middle"; "#555"))),
  ("connected RC QPs" | text(320; 370; "middle"; "#555"));

def line($colour; $dashes):
  "<polyline points='\(map("\(.qps | x),\(.bytes | y)") | join(" "))' fill='none'"
  + " stroke='\($colour)' stroke-width='2.5' stroke-dasharray='\($dashes)'/>";

# A driver that could not hold the most QPs is continued in proportion, dashed.
def series($name; $colour):
  (.[-1] | {qps: 100000, bytes: (.bytes * 100000 / .qps)}) as $last
  | (.[-1].qps < $last.qps) as $estimated
  | line($colour; "none"),
    (select($estimated) | [.[-1], $last] | line($colour; "5 5")),
    (.[] | "<circle cx='\(.qps | x)' cy='\(.bytes | y)' r='4' fill='\($colour)'/>"),
    ($name | text(572; $last.bytes | y - 2; "start"; $colour)),
    ((if $estimated then "would need " else "" end) + ($last.bytes | size)
      | text(572; $last.bytes | y + 14; "start"; $colour));

.rows | map(select(.kind == "footprint")) | .[0].kernel as $kernel | map(select(.kernel == $kernel))
| "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 384' font-family='sans-serif' font-size='13'>",
  "<rect width='720' height='384' fill='white'/>",
  ("<tspan font-size='16' font-weight='bold'>Whole-system memory of idle QPs</tspan>"
    | text(80; 26; "start"; "#222")),
  ("Depth 128, 128 receives posted, each QP used once; Linux \($kernel), 2 GB guest"
    | text(80; 46; "start"; "#555")),
  axes,
  (map(select(.device == "rxe0")) | series("rdma_rxe"; "#b45309")),
  (map(select(.device == "dca0")) | series("rdma_dca"; "#1d4ed8")),
  "</svg>"
