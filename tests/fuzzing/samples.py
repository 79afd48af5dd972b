"""Small sound inputs, which the fuzzer starts from."""

BASKETS = [
    b"tea,jam\ntea,jam,scones\ncoffee\ntea,caf\xc3\xa9\njam,scones\n",
    b"1 2 3\n2 3\n\n1 3 4\r\n2 4\n",
    b'# A title\ntea;"jam; plum";eggs\ntea;"say ""hi"""\neggs\ntea;eggs\n',
    b'tid,items\n1,"tea,jam"\n2,"tea"\n3,"jam,eggs,tea"\n',
    b"id\titems\n1\t['tea', 'jam']\n2\t[]\n3\t['tea']\n",
    b"id\titems\n1\tc(\"tea\", \"j\\u00e1m\")\n2\tNA\n3\t[np.str_('tea') 2.0]\n4\tset({'tea'})\n",
    "tea,jam\ntea,jam,eggs\ntea\n".encode("utf-16"),
    b'["tea","jam"]\n["tea"]\n["jam","eggs","tea"]\n',
]
ORDER_LINES = [
    b"order_id,item,price\n1,tea,2.5\n1,jam,3\n2,tea,2.5\n3,jam,3\n2,eggs,1\nTotal,,12\n",
    b'sep=;\nSales\n\nInvoiceNo;Date;Description\nA1;2024-05-01;tea\nA1;2024-05-01;"jam"\n'
    b"A2;2024-05-02;tea\nA2;2024-05-02;jam\n",
    b'{"order_id":1,"lines":[{"sku":"tea"},{"sku":"jam"}]}\n{"order_id":2,"lines":[{"sku":"tea"}]}\n',
    b'{"columns":["order","item"],"data":[[100000000000000000001,"tea"],[2,NaN],[2,"jam"]]}',
]
TABLES = [
    b"id,age,town,left\n1,41,Ely,yes\n2,17,Rye,no\n3,?,Ely,yes\n4,28.5,,no\n5,60,Ely,no\n"
    b"6,33,Rye,yes\n7,19,Rye,no\n",
    b"price;share;kind\n1.234,50;5%;a\n\xe2\x82\xac7,25;10%;b\n3;NA;a\n9;1%;b\n11;2%;a\n12;3%;a\n",
    b",tea,jam,eggs\n0,1,0,1\n1,1,1,0\n2,0,0,0\n3,1,1,1\n",
]
ARFF = [
    b"% A note\n@relation r\n@attribute 'the age' numeric\n@attribute town {Ely,'Rye, E'}\n"
    b'@attribute day date "yyyy"\n@attribute c {y,n}\n@data\n41,Ely,2020,y % more\n'
    b"17, 'Rye, E', \"2021\", n\n?,Ely,2020,y,{1}\n1e2\tEly\t2020\tn\n",
    b"@RELATION r\n@ATTRIBUTE tea {0,1}\n@ATTRIBUTE jam {0,1}\n@ATTRIBUTE eggs {t}\n@DATA\n"
    b"{0 1, 1 1}\n{}\n{0 '1',2 t}\n{0 1,1 1,2 t}\n",
]
SPMF = [b"@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n@ITEM=3=tea\n# A note\n1 2\n1 2 3\n2 4\n"]

CLUSTERS = [
    {
        "nodes": 4,
        "nodesPerRack": 2,
        "uplink": 1e9,
        "heartbeat": 3,
        "propDelay": 1,
        "scheduler": "fair",
        "pricePerNodeHour": 0.5,
        "machine": {
            "baudRate": 1e9,
            "pageCache": 1e8,
            "maxMapper": 2,
            "maxReducer": 1,
            "cpu": {"cores": 2, "speed": 1e9, "slowdown": 0.1},
            "hardDisk": {"read": 8e7, "write": 6e7, "seekTime": 9, "count": 2, "capacity": 1e6},
        },
    },
    {
        "racks": [
            {"router": "r", "uplink": 1e9, "machines": [{"hostName": "a"}, {"count": 2}]},
            {"count": 2, "racks": [{"count": 1, "machines": [{"hostName": "b"}]}]},
        ],
        "taskStartSeconds": 1,
        "faults": {
            "stragglerRate": 0.2,
            "stragglerSlowdown": 9,
            "taskFailureRate": 0.1,
            "nodeFailures": [{"hostName": "a", "time": 20}],
            "nodeFailuresPerHour": 0.1,
            "expirySeconds": 30,
        },
    },
]
JOBS = [
    {
        "jobName": "count",
        "data": {"size": 4e8, "records": 4e6, "replica": ["a"]},
        "numberOfMappers": 4,
        "numberOfReducers": 2,
        "useCombiner": True,
        "useCompression": True,
        "ioSortMb": 50,
        "ioSortFactor": 3,
        "ioSortSpillPercent": 0.8,
        "ioSortRecordPercent": 0.05,
        "mapredChildJavaOpts": "-Xmx200m",
        "mapredInmemMergeThreshold": 10,
        "mapredJobShuffleMergePercent": 0.6,
        "mapredJobShuffleInputBufferPercent": 0.7,
        "mapredJobReduceInputBufferPercent": 0.1,
        "mapReduceParallelCopies": 2,
        "algorithm": {
            "mapCost": 500,
            "mapRecords": 3,
            "mapOutAvRecordSize": 12,
            "combineGroups": 1e5,
            "compressionRatio": 0.5,
            "reduceRecords": 0.1,
            "reduceOutAvRecordSize": 20,
        },
    },
    {
        "jobs": [
            {"jobName": "a", "hadoopVersion": "3", "data": {"size": 3e8, "records": 1e6}},
            {
                "after": ["a"],
                "submitTime": 5,
                "weight": 2,
                "slowStart": 0.5,
                "maxAttempts": 3,
                "replication": 2,
                "memoryLimit": 1e8,
                "mapTasksMax": 1,
                "measuredSeconds": 60,
                "numberOfReducers": 2,
                "data": {"size": 1e8, "records": 1e6},
                "inputSplits": [{"weight": 2, "replica": ["b"]}, {"seconds": 9, "failures": [2]}],
                "outputSplits": [{"weight": 3}],
            },
        ]
    },
]


def _task(host, *results):
    times = {"startTime": 5000, "shuffleFinished": 9000, "finishTime": 25_000}
    counters = {"hdfsBytesRead": 1000, "mapInputRecords": 10, "mapOutputRecords": 20}
    counters |= {"reduceInputRecords": 20, "reduceOutputRecords": 5, "reduceShuffleBytes": 900}
    attempts = [{"hostName": f"/r/{host}", "result": one} | times | counters for one in results]
    return {"attempts": attempts, "preferredLocations": [{"layers": ["r", host]}]} | times


TRACE = {
    "jobID": "j",
    "outcome": "SUCCESS",
    "submitTime": 1000,
    "launchTime": 2000,
    "finishTime": 61_000,
    "heapMegabytes": 300,
    "mapTasks": [_task("a", "SUCCESS"), _task("b", "FAILED", "SUCCESS")],
    "reduceTasks": [_task("a", "SUCCESS")],
    "otherTasks": [_task("a", "SUCCESS") | {"taskType": "SETUP"}],
}
TOPOLOGY = {"children": [{"name": "r", "children": [{"name": "a"}, {"name": "c"}]}]}
