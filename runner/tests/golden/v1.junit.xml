<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="kerf" tests="7" failures="1" errors="2" skipped="1" time="0">
  <testsuite name="suite/a &lt;&amp;&quot;\u{1b}[1m\n.wgsl" tests="1" failures="0" errors="0" skipped="0" time="0">
    <testcase classname="suite/a &lt;&amp;&quot;\u{1b}[1m\n.wgsl" name="ref" time="0"/>
  </testsuite>
  <testsuite name="suite/b.wgsl" tests="2" failures="1" errors="0" skipped="0" time="0">
    <testcase classname="suite/b.wgsl" name="ref" time="0"/>
    <testcase classname="suite/b.wgsl" name="(the case)" time="0">
      <failure type="mismatch" message="the expect differs from ref in 1 of 4 values">suite/b.wgsl: mismatch
  the expect differs from ref in 1 of 4 values
  suspect: the expect

  ref  ran  wgsl &gt; ref

  out     type  expect            ref
  out[0]  u32   8 (0x00000008) !  7 (0x00000007)
</failure>
    </testcase>
  </testsuite>
  <testsuite name="suite/c.wgsl" tests="1" failures="0" errors="1" skipped="0" time="0">
    <testcase classname="suite/c.wgsl" name="(the case)" time="0">
      <error type="malformed" message="`]]&gt;\u{7}\u{ffff}` is not a whole number of 0 or more">error: `]]&gt; \u{ffff}` is not a whole number of 0 or more
  ┌─ suite/c.wgsl:1:10
  │
1 │ // kerf: repeat ]]&gt; \u{ffff}
  │          ^^^^^^^^^^^^

</error>
    </testcase>
  </testsuite>
  <testsuite name="suite/d.wgsl" tests="2" failures="0" errors="1" skipped="0" time="0">
    <testcase classname="suite/d.wgsl" name="ref" time="0"/>
    <testcase classname="suite/d.wgsl" name="webgpu" time="0">
      <error type="missing" message="it is the browser&apos;s, so it runs in the page: `kerf serve`">suite/d.wgsl: inconclusive
  webgpu is not available

  ref     ran          wgsl &gt; ref
  webgpu  unavailable

  webgpu: it is the browser&apos;s, so it runs in the page: `kerf serve`
</error>
    </testcase>
  </testsuite>
  <testsuite name="suite/e.wgsl" tests="1" failures="0" errors="0" skipped="1" time="0">
    <testcase classname="suite/e.wgsl" name="ref" time="0">
      <skipped type="inconclusive" message="the kernel wrote nothing, so there is nothing to compare">suite/e.wgsl: inconclusive
  the kernel wrote nothing, so there is nothing to compare

  ref  ran  wgsl &gt; ref
</skipped>
    </testcase>
  </testsuite>
</testsuites>
