TEXT = "order_id,item,qty\n7,café,1\n8,jam,2\n7,jam,1\n9,,1\n8,jam,1\n"
HEAD, _, BODY = TEXT.partition("\n")


def test_what_is_left_out_is_said(cli):
    text = f"{TEXT}{HEAD}\n,egg,1\n,tea,1\nTotal,,8\n".encode()
    done = cli("init", "-", "-o", "shop", "--missing-id", "skip", stdin=text)
    assert done.stderr == (
        "Read standard input (long, comma-separated, utf-8, id order_id, items in item): "
        "3 baskets, 2 items\n"
        "Left out 2 rows with no id; 1 repeated header; 1 row of totals or remarks.\n"
    )
