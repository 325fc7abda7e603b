# SPDX-License-Identifier: GPL-2.0
# Figures as text. A kB is 1024 bytes, as in the kernel's files.

def three_digits:
  (if . >= 100 then 1 elif . >= 10 then 10 else 100 end) as $scale
  | . * $scale | round / $scale | tostring;

def scaled($step; $units):
  if . >= $step and ($units | length) > 1 then . / $step | scaled($step; $units[1:])
  else three_digits + $units[0]
  end;

def size: scaled(1024; [" B", " kB", " MB", " GB"]);
def duration: . * 1e9 | scaled(1000; [" ns", " µs", " ms", " s"]);
def grouped: tostring | gsub("(?<digit>[0-9])(?=([0-9]{3})+$)"; "\(.digit),");

def figure($unit):
  if $unit == "B" then size
  elif $unit == "B/s" then size + "/s"
  elif $unit == "s" then duration
  else scaled(1000; ["", "k", "M"]) + $unit
  end;
