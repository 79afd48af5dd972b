"""The miners that go level by level: MRApriori and Apriori."""
