last: apple
apple: true
