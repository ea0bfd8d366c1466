"""Model-written passages about invented things, each sentence with a faithful paraphrase.

The passages at even positions are used to fit the judge. Those at odd positions are held out.
"""

# ruff: noqa: E501

ENGLISH = """
The Harlow Bridge opened to traffic in 1962. | Vehicles first crossed the Harlow Bridge in 1962.
It was designed by the engineer Marta Quill. | Marta Quill, an engineer, was the bridge's designer.
Lorries heavier than 12 tonnes may not cross it. | Lorries over twelve tonnes are banned from the bridge.
The toll was abolished after residents complained. | Complaints from residents were followed by the end of the toll.

Customers can return unused items within 30 days of delivery. | You have 30 days from delivery to send back items you have not used.
Refunds are paid to the original payment method. | The money is refunded to the payment method that was first used.
Gift cards cannot be returned. | Returns are not accepted for gift cards.
Shipping is free for orders above $50. | Orders of more than $50 ship at no charge.

The Kestrel server writes a backup every night at 02:00. | Kestrel is backed up nightly at 02:00.
Backups are kept for fourteen days and then deleted. | A backup is removed after 14 days.
Only administrators can restore a backup. | Restoring a backup requires an administrator.
The service is unavailable while a restore runs. | You cannot use the service during a restore.

Ines Varga founded the Tollen Bakery in Porto in 1987. | The Tollen Bakery was established in 1987 by Ines Varga.
The company now employs 240 people in six shops. | Today 240 people work for the company, across 6 shops.
Its best-selling product is a rye loaf. | A rye loaf sells better than any of its other products.
The bakery has never borrowed money from a bank. | The bakery has not taken out any bank loans.

Adults should take one tablet of Doravex twice a day. | The adult dose of Doravex is one tablet two times daily.
The medicine is not suitable for children under 12. | Children younger than 12 should not take the medicine.
The most common side effect is a mild headache. | Mild headaches are the side effect seen most often.
Store the tablets in a dry place below 25 degrees. | The tablets should be kept dry and under 25 degrees.

Employees receive 25 days of paid leave each year. | Staff get 25 paid days off annually.
Requests for leave must be approved by a line manager. | A line manager has to sign off on leave requests.
Unused leave expires at the end of March. | Leave that has not been taken is lost when March ends.
Contractors are not entitled to paid leave. | Paid leave does not apply to contractors.

Lake Orrin is the deepest lake in the province. | No lake in the province is deeper than Lake Orrin.
It freezes over between December and February. | The lake is covered in ice from December to February.
About 1,500,000 tourists visit the lake every year. | The lake draws roughly 1.5 million tourists a year.
Motor boats were banned in 2004 to protect nesting birds. | To protect nesting birds, a ban on motor boats came in 2004.

The Pell telescope was built on Mount Ardo because the air there is dry. | Dry air is the reason that Mount Ardo was chosen for the Pell telescope.
Its main mirror measures 8 metres across. | The telescope has a main mirror eight metres in diameter.
Construction took longer than planned. | The building work ran behind schedule.
Astronomers from Chile and Norway share the observing time. | Observing time is split between Norwegian and Chilean astronomers.

Revenue at Norwick Ltd rose by 12% in 2021. | Norwick Ltd saw a 12 percent increase in revenue in 2021.
The growth came mainly from sales in Asia. | Asian sales were the main source of the growth.
The board decided not to pay a dividend. | The board chose to pay no dividend.
Chief executive Tom Adair will step down in June. | Tom Adair is leaving his post as chief executive in June.

The API accepts at most 100 requests per minute from each key. | Each key is limited to 100 API requests a minute.
Requests over the limit receive status 429. | If you exceed the limit, you get a 429 status.
Keys can be revoked from the settings page. | The settings page lets you revoke a key.
Version 1 of the API is no longer supported. | Support for version 1 of the API has ended.

The marsh wren builds its nest among tall reeds. | Marsh wrens nest in tall reeds.
The female lays between four and six eggs. | A female produces 4 to 6 eggs.
The birds feed mostly on insects and spiders. | Insects and spiders make up most of the birds' diet.
Their numbers have fallen since the wetlands were drained. | The population has declined following the draining of the wetlands.

The Battle of Senn ended when General Okoro surrendered. | General Okoro's surrender brought the Battle of Senn to a close.
The peace treaty was signed in Lindau on 3 May 1741. | On May 3, 1741, the peace treaty was signed at Lindau.
Under the treaty, Valdia gave up its northern islands. | The treaty made Valdia cede its islands in the north.
Neither side paid compensation. | No compensation was paid by either side.

Passwords must contain at least 12 characters. | The minimum password length is twelve characters.
An account is locked after five failed attempts to sign in. | Five unsuccessful sign-in attempts lock the account.
The help desk can unlock an account on weekdays. | From Monday to Friday, accounts can be unlocked by the help desk.
Staff must never share a password with colleagues. | Sharing passwords with colleagues is forbidden for staff.

The night train leaves Brenna at 22:15 and reaches Koss the next morning. | The night train departs from Brenna at 22:15, arriving in Koss the following morning.
Passengers must reserve a bed in advance. | Beds have to be booked ahead of time.
Breakfast is included in the fare. | The ticket price covers breakfast.
Dogs are allowed only in private cabins. | You can bring a dog only if you have a private cabin.
"""

JAPANESE = """
青葉大橋は1962年に開通した。 | 青葉大橋が開通したのは1962年です。
設計は技師の森田花子が担当した。 | この橋を設計したのは森田花子という技師です。
12トンを超えるトラックは通行できない。 | 12トン超のトラックは通れません。
住民の苦情を受けて通行料は廃止された。 | 住民から苦情が出たため、通行料はなくなりました。

未使用の商品は到着から30日以内であれば返品できる。 | 使っていない商品なら、届いてから30日以内に返品が可能です。
返金は購入時の支払い方法で行われる。 | 代金は買ったときと同じ支払い方法で返金されます。
ギフトカードは返品できない。 | ギフトカードの返品は不可です。
5000円以上の注文は送料が無料になる。 | 注文が5,000円以上なら送料はかかりません。

サーバーは毎晩2時にバックアップを作成する。 | バックアップは毎日夜の2時に作られます。
バックアップは14日間保存された後に削除される。 | バックアップの保存期間は14日間です。
復元を実行できるのは管理者だけである。 | 管理者のみが復元を行えます。
復元中はサービスを利用できない。 | 復元している間、サービスは使えません。

山本一郎は1987年に神戸でコムギ堂を創業した。 | コムギ堂は1987年、山本一郎によって神戸で設立されました。
現在は6店舗で240人が働いている。 | 今の従業員は240人で、店舗は六つあります。
最も売れている商品はライ麦パンである。 | ライ麦パンが一番の売れ筋商品です。
同社は銀行から融資を受けたことがない。 | この会社は銀行からお金を借りたことがありません。

成人はドラベックスを1日2回、1錠ずつ服用する。 | 大人はドラベックスを1回1錠、1日に2回飲みます。
この薬は12歳未満の子どもには使用できない。 | 12歳未満の小児にこの薬は使えません。
最も多い副作用は軽い頭痛である。 | 副作用としては軽度の頭痛が一番多く見られます。
錠剤は25度以下の乾燥した場所で保管する。 | 錠剤の保管場所は、乾燥した25度以下のところです。

社員には毎年25日の有給休暇が与えられる。 | 社員は年に25日の有給休暇をもらえます。
休暇の申請には上司の承認が必要である。 | 休暇を申請するときは上司に承認してもらう必要があります。
使わなかった休暇は3月末に失効する。 | 未消化の休暇は3月の終わりに無効になります。
業務委託の人には有給休暇がない。 | 業務委託の場合、有給休暇は付与されません。

白森湖は県内で最も深い湖である。 | 県内で一番深い湖は白森湖です。
湖面は12月から2月まで凍結する。 | 12月から2月の間、湖は凍ります。
毎年約150万人の観光客が訪れる。 | 年間の観光客はおよそ1,500,000人です。
野鳥を守るため、2004年にモーターボートが禁止された。 | モーターボートは野鳥保護を目的として2004年に禁じられました。

ペル望遠鏡は空気が乾燥しているためアルド山に建設された。 | ペル望遠鏡がアルド山に造られた理由は、空気が乾いていることです。
主鏡の直径は8メートルである。 | 直径8メートルの主鏡を備えています。
工事は予定より長くかかった。 | 工事は計画よりも長引きました。
観測時間はチリとノルウェーの天文学者が分け合っている。 | ノルウェーとチリの天文学者が観測時間を共有しています。

北浜商事の2021年の売上高は12%増加した。 | 2021年、北浜商事は売上を12%伸ばしました。
成長の主な要因はアジアでの販売だった。 | 主にアジアでの販売が成長を支えました。
取締役会は配当を行わないことを決めた。 | 取締役会は配当の見送りを決定しました。
社長の佐藤健は6月に退任する。 | 佐藤健社長は6月に社長を辞める予定です。

APIは1つのキーにつき毎分100件までリクエストを受け付ける。 | APIへのリクエストはキーごとに1分あたり100件が上限です。
上限を超えたリクエストにはステータス429が返される。 | 上限を超過すると429のステータスが返ってきます。
キーは設定画面から無効にできる。 | 設定画面でキーの無効化が可能です。
バージョン1のサポートは終了した。 | バージョン1はもうサポートされていません。

ヌマセッカは背の高いアシの間に巣を作る。 | ヌマセッカの巣は高いアシの間に作られます。
雌は4個から6個の卵を産む。 | メスが産む卵の数は4〜6個です。
主に昆虫やクモを食べる。 | 主な餌は昆虫とクモです。
湿地が干拓されてから個体数は減少している。 | 湿地の干拓以降、数が減っています。

千野の戦いは大河内将軍の降伏によって終わった。 | 大河内将軍が降伏し、千野の戦いは終結しました。
講和条約は1741年5月3日にリンダウで調印された。 | 1741年5月3日、リンダウで講和条約が結ばれました。
条約によりバルディアは北方の島々を手放した。 | バルディアは条約で北の島々を失いました。
どちらの側も賠償金を支払わなかった。 | 双方とも賠償金は払っていません。

パスワードは12文字以上でなければならない。 | パスワードには最低12文字が必要です。
ログインに5回失敗するとアカウントがロックされる。 | アカウントは五回のログイン失敗でロックされます。
ロックの解除は平日にヘルプデスクが行う。 | ヘルプデスクが平日にロックを解除します。
パスワードを同僚と共有してはならない。 | 同僚とのパスワード共有は禁止されています。

夜行列車は22時15分に松川を出発し、翌朝に高津へ到着する。 | 夜行列車は松川を22時15分に出て、次の日の朝に高津に着きます。
寝台は事前に予約する必要がある。 | 寝台には前もって予約が必要です。
運賃には朝食が含まれている。 | 朝食の代金は運賃に込みです。
犬を連れて乗れるのは個室だけである。 | 犬の同伴は個室に限って認められています。
"""


def paraphrases(text: str) -> list[tuple[int, str, str]]:
    """(position of the passage, passage, paraphrase of one of its sentences)."""
    found = []
    for position, block in enumerate(text.strip().split("\n\n")):
        pairs = [line.split(" | ") for line in block.splitlines()]
        passage = " ".join(source for source, _ in pairs)
        found += [(position, passage, paraphrase) for _, paraphrase in pairs]
    return found
