<testsuites><testsuite name="shop">
<testcase name="sums" classname="Basket"><failure message="3 &lt; 4"><![CDATA[at sums]]></failure></testcase>
<testcase name="pays"><flakyFailure/></testcase>
<testcase name="prints" status="fail"><system-out>no paper</system-out></testcase>
<error message="set-up"/>
</testsuite></testsuites>
